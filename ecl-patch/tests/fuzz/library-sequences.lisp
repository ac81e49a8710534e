;;;; The families of sequences, strings and bits.

(in-package #:library)

(defun some-character (&optional (widest *widest*)) (code-char (any (remove widest '(97 98 65 66 122 90 64 91 96 123 49 32 10 9 228 196 255 955 923) :test #'<))))

(defun element-for (type)
  (ecase type
    (bit (below 2))
    (base-char (some-character 255))
    (character (some-character))
    (ext:byte8 (any '(0 1 2 3 255)))
    (ext:integer16 (- (below 5) 2))
    (double-float (float (below 4) 1d0))
    ((t list) (pick (below 4) (below 4) (below 4) (some-character) (any '(a nil)) (+ (expt 2 70) (below 2)) (float (below 2) 1d0) (list (below 2))
                    (string (some-character))))))

(defun some-length () (pick 0 1 2 (below 8) (below 8) (below 20) (below 150)))
(defun some-kind () (any '(list list t t bit base-char character character ext:byte8 ext:integer16 double-float)))

(defun sequence-of (kind &optional (length (some-length)) (element (lambda () (element-for kind))))
  "A list, or a vector that is simple, adjustable, displaced or has a fill pointer."
  (flet ((vector-of (size &rest options)
           (apply #'make-array size :element-type kind :initial-contents (loop repeat size collect (funcall element)) options)))
    (if (eq kind 'list)
        (loop repeat length collect (funcall element))
        (pick (vector-of length) (vector-of length) (vector-of length :adjustable t) (vector-of (+ length (below 4)) :fill-pointer length)
              (let ((offset (below 12)))
                (make-array length :element-type kind :displaced-to (vector-of (+ offset length 3)) :displaced-index-offset offset))))))

(defun maybe-wrong (sequence) (if (chance 3) (pick 5 'a (list* 1 2 3)) sequence))

(defun bounds (sequence &optional (start :start) (end :end))
  (let* ((length (if (typep sequence '(or vector (cons t (cons t list)) (cons t null) null)) (length sequence) 2)) (from (below (1+ length))))
    (append (and (chance 40) (list start (if (chance 4) (pick -1 (1+ length) nil) from)))
            (and (chance 40) (list end (if (chance 4) (pick -1 (1+ length) 'a) (pick nil (+ from (below (- (1+ length) from))))))))))

(defun some-key () (and (chance 30) (list :key (pick nil #'identity 'identity (watched #'identity) (watched #'list)))))

(defun some-test ()
  (flet ((test () (pick #'eql #'equal #'equalp 'equal #'char= #'char-equal #'= (watched #'eql) (watched (lambda (a b) (and (realp a) (realp b) (< a b)))))))
    (pick () () () (list :test (test)) (list :test (test)) (list :test-not (test)) (if (chance 10) (list :test #'eql :test-not #'eql) ()))))

(defun some-predicate () (pick #'numberp 'characterp #'evenp (watched (lambda (x) (member x '(1 2 #\a))))))
(defun some-direction () (and (chance 35) (list :from-end (chance 80))))
(defun some-count () (and (chance 35) (list :count (pick nil 0 1 2 -1 (expt 2 70)))))

(deffamily searches
  (let* ((kind (some-kind)) (sequence (maybe-wrong (sequence-of kind))) (item (element-for (if (chance 85) kind t)))
         (options (append (bounds sequence) (some-key) (some-direction))))
    (pick (apply #'call (any '(find position count)) item sequence (append options (some-test)))
          (apply #'call (any '(find position count)) item sequence (append (bounds sequence) (some-direction)))
          (apply #'call (any '(find-if position-if count-if find-if-not position-if-not count-if-not)) (some-predicate) sequence options)
          (apply #'call 'reduce (pick (watched #'list) #'+) sequence (append options (and (chance 50) '(:initial-value 7))))
          (apply #'call (any '(member-if member-if-not)) (some-predicate) (sequence-of 'list) (some-key)))))

(deffamily filters
  (let* ((kind (some-kind)) (sequence (sequence-of kind)) (item (element-for kind))
         (options (append (bounds sequence) (some-key) (some-direction) (some-count))))
    (pick (apply #'call (any '(remove delete)) item sequence (append options (some-test)))
          (apply #'call (any '(remove-if delete-if remove-if-not delete-if-not)) (some-predicate) sequence options)
          (apply #'call (any '(substitute nsubstitute)) (element-for kind) item sequence (append options (some-test)))
          (apply #'call (any '(substitute-if nsubstitute-if-not)) (element-for kind) (some-predicate) sequence options))))

;; A long list's keys are asked for less often than on stock.
(deffamily duplicates
  (let ((sequence (sequence-of (pick 'list 'list (some-kind)) (pick (some-length) (+ 20 (below 60))))))
    (apply #'call (any '(remove-duplicates delete-duplicates)) sequence
           (append (and (chance 30) (bounds sequence)) (some-direction) (and (chance 30) (list :key (pick #'list 'identity #'type-of)))
                   (pick () (list :test (pick #'eql 'equal #'equal #'equalp)) (list :test-not #'eql))))))

(deffamily pairs
  (let* ((kind (some-kind)) (other-kind (if (chance 70) kind (some-kind)))
         (a (sequence-of kind (1+ (pick (below 3) (some-length))))) (b (if (chance 20) (copy-seq a) (sequence-of other-kind))))
    (pick (apply #'call 'mismatch a b (append (bounds a :start1 :end1) (bounds b :start2 :end2) (some-test) (some-key) (some-direction)))
          (apply #'call 'search a b (append (bounds b :start2 :end2) (some-test) (some-key) (some-direction)))
          (let ((source (if (and (vectorp a) (chance 30)) a (sequence-of (if (member kind '(t list character)) (pick kind 'base-char) kind)))))
            (apply #'call 'replace a source (append (bounds a :start1 :end1) (bounds source :start2 :end2))))
          (apply #'call 'fill a (element-for kind) (bounds a))
          (call (any '(equal equalp)) a b)
          (let ((start (below (length a)))) (call 'subseq a start (+ start (below (- (1+ (length a)) start)))))
          (call (any '(copy-seq reverse)) b))))

(deffamily bits
  (let* ((length (below 300)) (bit (below 2)) (sparse (lambda () (if (chance 1) (- 1 bit) bit)))
         (base (make-array (+ length 40) :element-type 'bit :initial-contents (loop repeat (+ length 40) collect (below 2))))
         (a (make-array length :element-type 'bit :displaced-to base :displaced-index-offset (below 40)))
         (b (sequence-of 'bit length (pick sparse (lambda () (below 2))))))
    (list (pick (apply #'call 'replace a b (append (bounds a :start1 :end1) (bounds b :start2 :end2)))
                (apply #'call 'replace a (pick a base) (bounds a :start1 :end1))
                (apply #'call 'fill a bit (bounds a))
                (apply #'call (any '(position count find)) (below 3) b (append (bounds b) (some-direction)))
                (progn (replace a b)
                       (when (and (plusp length) (chance 60)) (setf (aref a (pick (1- length) (below length))) bit))
                       (call 'equal a b)))
          (portrait base))))

(deftype octets (&optional (length '*)) `(simple-array (unsigned-byte 8) (,length)))

(defun result-type-for (kind)
  (pick 'list 'vector 'simple-vector '(vector t) (list 'vector t (below 3)) 'cons 'null 'fixnum
        (if (member kind '(character base-char)) (any '(string simple-string (vector character))) 'list)
        (case kind (base-char 'base-string) (bit 'bit-vector) (ext:byte8 (pick 'octets '(octets 2))) (t 'vector))))

(deffamily builders
  (let* ((kind (some-kind)) (type (result-type-for kind))
         (sequences (loop repeat (pick 1 1 2 (1+ (below 7))) collect (maybe-wrong (sequence-of (if (eq kind 'character) (pick kind 'base-char) kind))))))
    (pick (apply #'call 'concatenate type (pick () sequences sequences sequences))
          (apply #'call 'map (pick type type nil) (watched (lambda (first &rest more) (declare (ignore more)) first)) sequences)
          (call 'coerce (first sequences) type)
          (call 'make-sequence type (below 3) :initial-element (element-for kind))
          (call 'si::coerce-to-list (sequence-of kind))
          (call 'si::coerce-to-vector (sequence-of kind) (pick t (if (eq kind 'list) t kind)) '* (chance 50))
          (call 'concatenate (any '(string bit-vector)) (list 'a))
          (let ((queue (list 1 2)) (vector (make-array 2 :adjustable t :fill-pointer 2 :initial-element 1)))
            (list (portrait (progn (map nil (lambda (x) (when (< (length queue) 9) (nconc queue (list x)))) queue) queue))
                  (portrait (progn (map nil (lambda (x) (when (< (length vector) 9) (vector-push-extend x vector))) vector) vector)))))))

;; Where equal keys end up is the same, also under a predicate that is not strict.
(deffamily sorts
  (let* ((keys (pick 1 2 5 1000)) (serial 0) (rare (chance 20))
         (sequence (sequence-of (pick 'list t t) (pick (some-length) (below 390))
                                (lambda () (cons (if (and rare (chance 97)) 0 (below keys)) (incf serial))))))
    (pick (third (call (any '(sort sort stable-sort)) sequence (pick #'< #'> '< #'<= #'>=) :key (pick #'car 'car)))
          (let ((kind (any '(list t bit ext:byte8 double-float))))
            (third (call 'sort (maybe-wrong (sequence-of kind (some-length) (lambda () (element-for (if (member kind '(list t)) 'ext:byte8 kind))))) #'<)))
          (call 'sort (sequence-of 'character) #'char-lessp)
          (third (call 'merge 'list (sort (map 'list #'car sequence) #'<) (vector 0 3) #'< :key (pick nil #'1+))))))

(deffamily strings
  (let* ((a (sequence-of (pick 'character 'base-char)))
         (b (pick (sequence-of (pick 'character 'base-char)) (coerce a '(simple-array character (*))) (string-upcase a)
                  (concatenate 'string a "a") (if (plusp (length a)) (substitute #\b #\a a :count 1) 'a))))
    (pick (call (any '(string= string-equal equalp equal)) a b)
          (apply #'call (any '(string= string-equal string< string> string<= string/= string-lessp string-not-lessp string-not-equal)) a b
                 (append (bounds a :start1 :end1) (bounds (string b) :start2 :end2)))
          (apply #'call (any '(string-upcase string-downcase nstring-upcase nstring-downcase string-capitalize))
                 (if (typep a 'base-string) (nsubstitute #\a (code-char 255) a) a) (bounds a))
          (let ((text (format nil "~A~{~A~}~A" (any '("" "" "-" "+" " ")) (loop repeat (pick (below 4) (below 24)) collect (any "00112233445566778899aZ"))
                              (any (list "" "" " " "." "@" "[" (string (code-char 1635)))))))
            (apply #'call 'parse-integer text :radix (any '(10 10 2 16 36)) :junk-allowed (chance 50) (bounds text))))))
