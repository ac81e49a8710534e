;;;; Five bodies under gravity, written with classes and methods at the default policy. An operation is one step.

(in-package #:bench)

(defclass vec ()
  ((x :initarg :x :type double-float :accessor x)
   (y :initarg :y :type double-float :accessor y)
   (z :initarg :z :type double-float :accessor z)))

(defclass body ()
  ((place :initarg :place :reader place)
   (velocity :initarg :velocity :reader velocity)
   (mass :initarg :mass :type double-float :reader mass)))

(defclass star (body) ())

(defmacro with-coordinates ((x y z) vec &body body)
  `(let ((,x (x ,vec)) (,y (y ,vec)) (,z (z ,vec)))
     (declare (double-float ,x ,y ,z))
     ,@body))

(defmethod distance-squared ((a vec) (b vec))
  (with-coordinates (ax ay az) a
    (with-coordinates (bx by bz) b
      (let ((dx (- ax bx)) (dy (- ay by)) (dz (- az bz)))
        (+ (* dx dx) (* dy dy) (* dz dz))))))

(defmethod shift ((vec vec) dx dy dz)
  (declare (double-float dx dy dz))
  (with-coordinates (x y z) vec
    (setf (x vec) (+ x dx) (y vec) (+ y dy) (z vec) (+ z dz))
    vec))

(defmethod pull ((a body) (b body) dt)
  "What each unit of mass and of distance adds to the other's velocity."
  (declare (double-float dt))
  (let ((squared (distance-squared (place a) (place b))))
    (declare (type (double-float 0d0) squared))
    (/ dt (* squared (sqrt squared)))))

(defmethod accelerate ((a body) (b body) pull)
  (declare (double-float pull))
  (let ((factor (* pull (the double-float (mass b)))))
    (with-coordinates (ax ay az) (place a)
      (with-coordinates (bx by bz) (place b)
        (shift (velocity a) (* factor (- bx ax)) (* factor (- by ay)) (* factor (- bz az)))))))

(defmethod move ((body body) dt)
  (declare (double-float dt))
  (with-coordinates (x y z) (velocity body)
    (shift (place body) (* dt x) (* dt y) (* dt z))))

(defun advance (bodies dt)
  (declare (double-float dt))
  (loop for (a . others) on bodies
        do (dolist (b others)
             (let ((pull (pull a b dt)))
               (declare (double-float pull))
               (accelerate a b pull)
               (accelerate b a pull))))
  (dolist (body bodies)
    (move body dt)))

(defun make-system ()
  "A star of mass 1, and four planets on nearly circular orbits."
  (flet ((body (class mass radius speed)
           (make-instance class :mass mass
                                :place (make-instance 'vec :x radius :y 0d0 :z (/ radius 64))
                                :velocity (make-instance 'vec :x 0d0 :y speed :z 0d0))))
    (cons (body 'star 1d0 0d0 0d0)
          (loop for radius in '(1d0 2d0 4d0 8d0) collect (body 'body (/ radius 8192) radius (sqrt (/ radius)))))))

(defrow n-body (:warm 1000)
  (lambda ()
    (let ((bodies (make-system)))
      (loop repeat 1000 do (advance bodies 0.01d0))
      (values (round (* 1d9 (distance-squared (place (second bodies)) (place (fifth bodies)))))))))
